"""The terminal interface. Only `app`, `screens`, `widgets` and `render` use Textual."""
