"""Works out what mkfit is to be told about the board's loader."""

import os

CHOICES = ("auto", "u-boot", "barebox", "none")
# What a U-Boot with no UBOOT_CONFIG calls its one configuration.
ONLY = "default"
ENDING = ".config"


def of_machine(provider: str, has_u_boot: bool, has_barebox: bool) -> str:
    """u-boot, barebox or none, by the preferred provider and by which of the two the machine configures."""
    if "barebox" in provider:
        return "barebox"
    if has_u_boot and (not provider or "uboot" in provider.replace("-", "")):
        return "u-boot"
    return "barebox" if has_barebox and not provider else "none"


def has_option(words: list[str], *options: str) -> bool:
    return any(word.partition("=")[0] in options for word in words)


def is_named(words: list[str]) -> bool:
    """Whether the user's own options say what the loader is."""
    return has_option(words, "--loader", "--uboot-config")


def is_uboot_config(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b"\n# U-Boot" in file.read(512)


def built_configs(build: str, machines: list[str], names: list[str]) -> dict[str, str]:
    """Each .config in U-Boot's build folder, by its name in UBOOT_CONFIG."""
    # Newer releases of Yocto add the name to the folder's.
    folders = [(name, folder) for machine, name in zip(machines, names) for folder in (machine, f"{machine}-{name}")]
    paths = [(name, os.path.join(build, folder, ENDING)) for name, folder in folders or [(ONLY, "")]]
    return {name: path for name, path in paths if is_uboot_config(path)}


def shared_configs(folder: str) -> dict[str, str]:
    """The copies that U-Boot's recipe has left in this folder, by name."""
    files = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return {file[: -len(ENDING)]: os.path.join(folder, file) for file in files if file.endswith(ENDING)}
