from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["pointdet_plugin*"]), "pointdet_plugin.configs"],
    # The configs stay at the top of the repository, where OpenMMLab users look for them.
    package_dir={"pointdet_plugin.configs": "configs"},
    package_data={
        "pointdet_plugin": ["py.typed", "scans/plausibility.npz", "visualization/page.html"],
        "pointdet_plugin.configs": ["**/*.py"],
    },
)
