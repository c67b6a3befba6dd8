"""Container images for the built-in node, built without a registry or a container engine.

They carry the names of the public images that they stand for, so that one manifest runs here and
on kind. They are not those images: each is a minimal Debian and one program, run as root.
"""

import hashlib
import json
import platform
import shutil
import sys
import tarfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from e2e.local.cache import CACHE, cached
from e2e.local.processes import run
from e2e.local.tools import tool

# The newest Ray asks for a token unless told otherwise; the older one does not.
RAY_VERSION = "2.61.0"
OLD_RAY_VERSION = "2.55.1"
REDIS_IMAGE = "redis:8"
PAUSE_IMAGE = "local/pause:1"

_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
_RAY_PYTHON = "3.11"  # Debian 12's. The operator's image brings its own.
_SITE_PACKAGES = f"usr/local/lib/python{_RAY_PYTHON}/dist-packages"
# Ray sets no upper bounds, and the older one's Serve can deploy nothing with protobuf 7.
_PINS = {OLD_RAY_VERSION: ["protobuf<7"]}
_RAY_SCRIPT = "#!/usr/bin/python3\nfrom ray.scripts.scripts import main\nraise SystemExit(main())\n"


def ray_image(version: str = RAY_VERSION) -> str:
    return f"rayproject/ray:{version}"


# The command of each image, and the layers that it adds to Debian.
IMAGES: dict[str, tuple[list[str], Callable[[], list[Path]]]] = {
    PAUSE_IMAGE: (["sleep", "infinity"], list),
    REDIS_IMAGE: (["redis-server"], lambda: [_layer("redis", partial(add_tool, "redis-server"))]),
    ray_image(RAY_VERSION): (["bash"], lambda: [_ray_layer(RAY_VERSION)]),
    ray_image(OLD_RAY_VERSION): (["bash"], lambda: [_ray_layer(OLD_RAY_VERSION)]),
}


def write_archive(archive: Path, tag: str, layers: Sequence[Path], **config: object) -> None:
    """Write what `docker save` would: `layers` (tar files) on Debian, with an OCI `config`."""
    digests = {layer: _sha256(layer) for layer in [_layer("debian", _add_debian), *layers]}
    documents = {
        "config.json": {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "os": "linux",
            "config": {"Env": [f"PATH={_PATH}"], **config},
            "history": [{"created_by": layer.parent.name} for layer in digests],
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{d}" for d in digests.values()]},
        },
        "manifest.json": [
            {"Config": "config.json", "RepoTags": [tag], "Layers": list(digests.values())}
        ],
    }
    with tarfile.open(archive, "w") as tar, TemporaryDirectory() as scratch:
        for name, document in documents.items():
            Path(scratch, name).write_text(json.dumps(document))
            tar.add(Path(scratch, name), name)
        for layer, digest in digests.items():
            tar.add(layer, digest)


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _layer(name: str, fill: Callable[[Path], None]) -> Path:
    def make(entry: Path) -> None:
        with TemporaryDirectory(dir=CACHE) as scratch:
            root = Path(scratch, "root")
            fill(root)
            run("tar", "--directory", root, "--create", "--file", entry / "layer.tar", ".")

    return cached(f"layers/{name}", f"Building the {name} image layer", make) / "layer.tar"


def _add_debian(root: Path) -> None:
    # It mounts /proc, which in a namespace of its own cannot be left behind.
    run(
        *("unshare", "--mount", "debootstrap", "--variant=minbase"),
        *("--include=python3,wget,procps", "bookworm", root),
    )
    shutil.rmtree(root / "var/cache/apt")
    (root / "usr/local/bin/python").symlink_to("/usr/bin/python3")


def add_tool(name: str, root: Path) -> None:
    """Copy a program from conda-forge, with all that it needs, to `/usr/local` under `root`."""
    shutil.copytree(tool(name).parents[1], root / "usr/local", symlinks=True)


def _ray_layer(version: str) -> Path:
    return _layer(
        f"ray-{version}{'-pinned' if version in _PINS else ''}", partial(_add_ray, version)
    )


def _add_ray(version: str, root: Path) -> None:
    _add_python_packages(root, f"ray[default,serve]=={version}", *_PINS.get(version, ()))
    script = root / "usr/local/bin/ray"
    script.parent.mkdir()
    script.write_text(_RAY_SCRIPT)
    script.chmod(0o755)


def _add_python_packages(root: Path, *requirements: str) -> None:
    """Install wheels under `root` for Ray's Python, with their bytecode.

    Without bytecode every new container compiles all it imports, which takes Ray many seconds.
    pip judges a dependency's markers by the Python that runs it, so name any that only 3.11 needs.
    """
    run(
        *(sys.executable, "-m", "pip", "install", "--no-compile", "--only-binary", ":all:"),
        *("--python-version", _RAY_PYTHON, "--target", root / _SITE_PACKAGES, *requirements),
    )
    # Bytecode belongs to one version of Python, which need not be the one running here.
    with TemporaryDirectory(dir=CACHE) as debian:
        run("tar", "--directory", debian, "--extract", "--file", _layer("debian", _add_debian))
        inside = Path(debian, _SITE_PACKAGES)
        (root / _SITE_PACKAGES).replace(inside)
        run(
            *("chroot", debian, "/usr/bin/python3", "-m", "compileall", "-q"),
            *("--invalidation-mode", "unchecked-hash", "-x", "/(rllib|tests|examples)/"),
            f"/{_SITE_PACKAGES}",
        )
        inside.replace(root / _SITE_PACKAGES)
