"""Runs slow work on threads that give way to the keyboard."""
