"""A script that describes the interpreter which runs it. Any Python, however old, gets as far as its version."""

import json
import os
import site
import sys
import sysconfig

if __name__ == "__main__":
    sites = list(getattr(site, "getsitepackages", list)())
    if site.ENABLE_USER_SITE:
        sites.append(site.getusersitepackages())
    facts = {
        "version": list(sys.version_info[:3]),
        "executable": sys.executable,
        "prefix": sys.prefix,
        "base_prefix": getattr(sys, "base_prefix", sys.prefix),
        "standard_library": sysconfig.get_path("stdlib"),
        "sites": [folder for folder in sites if os.path.isdir(folder) and folder.endswith("-packages")],
        "search_path": sys.path[1:],
        # Editable installs by setuptools, which map a package's name to its folder.
        "editable": {
            name: path
            for module in list(sys.modules)
            if module.startswith("__editable__")
            for name, path in getattr(sys.modules[module], "MAPPING", {}).items()
        },
    }
    sys.stdout.write("\n" + json.dumps(facts))
