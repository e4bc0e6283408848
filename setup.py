from runpy import run_path

from setuptools import find_packages, setup

setup(
    version=run_path("pointdet_plugin/version.py")["__version__"],
    packages=[*find_packages(include=["pointdet_plugin*"]), "pointdet_plugin.configs"],
    py_modules=["pointdet_command"],
    # The configs stay at the top of the repository, where OpenMMLab users look for them.
    package_dir={"pointdet_plugin.configs": "configs"},
    package_data={
        "pointdet_plugin": ["py.typed", "visualization/page.html"],
        "pointdet_plugin.configs": ["**/*.py"],
    },
)
