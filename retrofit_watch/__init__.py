"""The hook core and the command line: standard library only, Python 3.9+.

The hook runs after every turn, so the modules on its quiet path import nothing but `json`, `os`
and built-in modules. That is why they define `TYPE_CHECKING` themselves, write classes by hand,
and import the rest inside the function that needs it.
"""

__version__ = "2.1.0"


class UserError(Exception):
    """A failure whose message tells the user the cause, and is shown without a traceback."""
