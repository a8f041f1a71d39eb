"""The two ways to install gpugraph, each into a private root directory: make and the Debian package."""

import os

from installation import Installation, run_command


def run_make(source_directory, *arguments):
    """Compiling for every GPU takes minutes, so CUDA is off unless CUDA=yes is set."""
    environment = {"CUDA": "no"} | os.environ | {"MAKEFLAGS": "", "DEBEMAIL": "nobody@example.invalid"}
    # With the package's link mode and one object directory, `make` and `make deb` compile the engine once.
    environment["ENGINE_BUILD"] = str(source_directory / "build/engine")
    run_command(
        ["make", "-C", source_directory, "STATIC_RUNTIME=1", *arguments], env=environment, umask=0o022
    )


def get_package_field(package, name):
    return run_command(["dpkg-deb", "--field", package, name]).strip()


class InstallMethod:
    def __init__(self, directory, artifact):
        self.directory, self.artifact = directory, artifact
        self.installation = Installation(directory / "root", {})

    def list_files(self):
        return {path for path in self.installation.prefix.rglob("*") if not path.is_dir()}


class MakeInstall(InstallMethod):
    """`artifact` is a source directory."""

    def install_files(self):
        run_make(self.artifact, "install", f"DESTDIR={self.installation.prefix}")

    def remove_files(self):
        run_make(self.artifact, "uninstall", f"DESTDIR={self.installation.prefix}")


class PackageInstall(InstallMethod):
    """`artifact` is a Debian package."""

    def install_files(self):
        # The private package database is empty; another test checks the dependencies.
        self._run_dpkg("--force-depends", "--install", self.artifact)

    def remove_files(self):
        self._run_dpkg("--purge", get_package_field(self.artifact, "Package"))

    def _run_dpkg(self, *arguments):
        database = self.directory / "dpkg"
        for directory in (self.installation.prefix, database / "updates", database / "info"):
            directory.mkdir(parents=True, exist_ok=True)
        (database / "status").touch()
        paths = [f"--instdir={self.installation.prefix}", f"--admindir={database}", f"--log={database}/log"]
        run_command(["dpkg", *paths, "--force-not-root", "--force-bad-path", *arguments])
