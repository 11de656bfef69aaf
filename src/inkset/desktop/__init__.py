"""The desktop window: a painter of the view models, on Qt."""
