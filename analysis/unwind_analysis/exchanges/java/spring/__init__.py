"""Spring MVC and annotated WebFlux."""
