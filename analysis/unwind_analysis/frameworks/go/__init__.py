"""What the models of Go's routers share, since all of them speak `net/http`."""
