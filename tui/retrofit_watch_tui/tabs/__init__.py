"""Works out what each tab lists and what it says of a decision, without importing Textual."""
