from pathlib import Path
from zipfile import ZipFile


def unpack_format_1(folder):
    with ZipFile(Path(__file__).with_name("format_1.zip")) as archive:
        archive.extractall(folder)
    return folder
