"""Classes whose fields are described by decorators: class-validator, class-transformer and Nest's Swagger."""
