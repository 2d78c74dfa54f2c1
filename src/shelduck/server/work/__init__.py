"""What the API's routes do, inside a worker. Replies are encoded here, once, and pass through the server as bytes."""
