"""Rails: a request goes through a controller's callbacks to its action, which renders or redirects."""
