"""The commands that people and the skill run, with one module for each verb."""
