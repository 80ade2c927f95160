"""The runtime under the name by which generated modules import it, which states their version.

Rename it when modules that are already generated would no longer work. It is a module apart since
the package has a `__getattr__`, and Python reads every attribute of such a module more slowly.
"""

from codegen.runtime import *  # noqa: F403
from codegen.runtime._formats import string_format as string_format
from codegen.runtime._model import frozen as frozen
from codegen.runtime._predicates import integers as integers
