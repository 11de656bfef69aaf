"""What every interface stands on: the HTTP client, a live session, and the view model."""
