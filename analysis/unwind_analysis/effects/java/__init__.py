"""The effects of Java, Spring and the libraries that go with them."""
