"""The display: what every interface shares between events and its painter."""
