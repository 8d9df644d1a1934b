"""Works out what a verdict, lesson, note or mute changes, and stores that change atomically."""
