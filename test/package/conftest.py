"""The artifacts under test, each built once: the source archive, its build and its Debian package."""

import os

import pytest
from install_methods import MakeInstall, PackageInstall, run_make

from cluster import start_temporary_cluster
from installation import ROOT, create_readable_temporary_directory, run_command


@pytest.fixture(scope="session")
def source_directory(tmp_path_factory):
    """The extracted archive. Its files are in a git index, which shows what a build changes."""
    output_directory, directory = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("source")
    run_make(ROOT, "dist", f"DIST_DIR={output_directory}")
    (archive,) = output_directory.glob("gpugraph-*.tar.gz")
    run_command(["tar", "-xf", archive, "-C", output_directory])
    (output_directory / archive.name.removesuffix(".tar.gz")).replace(directory)
    run_command(["git", "init", "--quiet"], cwd=directory)
    run_command(["git", "add", "--all"], cwd=directory)
    return directory


@pytest.fixture(scope="session")
def built_source_directory(source_directory):
    run_make(source_directory, f"-j{len(os.sched_getaffinity(0))}")
    return source_directory


@pytest.fixture(scope="session")
def debian_package(built_source_directory):
    run_make(built_source_directory, "deb")
    (package,) = (built_source_directory / "dist").glob("*.deb")
    return package


@pytest.fixture(
    params=[(MakeInstall, "built_source_directory"), (PackageInstall, "debian_package")],
    ids=["make", "package"],
)
def install_method(request):
    """An InstallMethod that has installed its files."""
    method_class, artifact_fixture = request.param
    with create_readable_temporary_directory() as directory:
        method = method_class(directory, request.getfixturevalue(artifact_fixture))
        method.install_files()
        yield method


@pytest.fixture
def installed_cluster(install_method):
    """A cluster with the extension in the schema public."""
    install_method.installation.add_postgres()
    with start_temporary_cluster(installation=install_method.installation) as cluster:
        yield cluster
