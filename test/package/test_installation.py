"""The files that a build, an installation and a removal create, and the Debian package's dependencies."""

import os
import re

from install_methods import get_package_field

from installation import run_command


def test_a_build_leaves_the_checkout_clean(built_source_directory):
    command = ["git", "ls-files", "--modified", "--others", "--exclude-standard"]
    assert run_command(command, cwd=built_source_directory) == ""


def test_removal_deletes_every_installed_file(install_method):
    names = {path.name for path in install_method.list_files()}
    assert names >= {"gpugraph.so", "gpugraph-engine", "gpugraph.control"}
    install_method.remove_files()
    assert install_method.list_files() == set()


def test_the_package_dependencies_are_met_without_cuda(debian_package):
    dependencies = get_package_field(debian_package, "Depends")
    assert "openblas" in dependencies
    assert not re.search(r"cuda|nvidia|libcu(blas|solver|sparse)", dependencies)
    run_command(["dpkg-checkbuilddeps", "-I", "-d", dependencies, os.devnull])


def test_the_package_needs_no_runtime_library_of_the_compiler(debian_package, tmp_path):
    """The compiler's libgomp and libstdc++ may be newer than those of the target machine."""
    run_command(["dpkg-deb", "--extract", debian_package, tmp_path])
    binaries = [*tmp_path.rglob("gpugraph-engine"), *tmp_path.rglob("gpugraph.so")]
    dynamic_sections = run_command(["readelf", "--dynamic", *binaries])
    assert len(binaries) == 2 and "libopenblas" in dynamic_sections
    assert not re.search(r"libgomp|libstdc\+\+|libgcc_s", dynamic_sections)
