"""JPA, with the naming rules of Hibernate and Spring Boot."""
