from tests.flywheel.conftest import data, project, root

__all__ = ["data", "project", "root"]
