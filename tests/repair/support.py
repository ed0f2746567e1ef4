from benchmarks.repair_projects import PROJECTS
from tests.model_server import call

BY_NAME = {project.name: project for project in PROJECTS}
PRICES = "shop/prices.py"
READ = call("read_file", path=PRICES)
WRONG_EDIT = call("edit_file", path=PRICES, old="/ 100", new="/ 10")
UNDO = call("edit_file", path=PRICES, old="percent / 10", new="percent / 100")
EDIT = call("edit_file", path=PRICES, old="price + price", new="price - price")
SUBMIT = call("submit_fix", summary="The discount was added.")


def shop(folder):
    """A project in which a discount is added to the price."""
    return BY_NAME["shop"].write(folder / "shop")


def is_mended(project):
    return (project / PRICES).read_text() == BY_NAME["shop"].sources(broken=False)[PRICES]
