//go:build twins

package twins

import "testing"

// pythonProject needs a Python that uv manages, and one wheel. The index's
// build of Python is the system's own, packed as uv expects.
func (u *user) pythonProject() {
	u.write("pack.py", `
import glob, hashlib, json, os, platform, sys, sysconfig, tarfile, zipfile
index, version = os.path.expanduser("~/index"), "python%d.%d" % sys.version_info[:2]
os.makedirs(index + "/simple/tiny")
with tarfile.open(index + "/python.tar.gz", "w:gz", dereference=True, compresslevel=1) as tar:
    tar.add(sys.executable, "python/bin/" + version)
    tar.add(sys.executable, "python/bin/python3")
    skipped = ("__pycache__", "config-", "/test", "EXTERNALLY", "_sysconfigdata__linux")
    tar.add(sysconfig.get_path("stdlib"), "python/lib/" + version, filter=lambda i: None if any(s in i.name for s in skipped) else i)
build = dict(zip(["major", "minor", "patch"], sys.version_info), name="cpython", os="linux", libc="gnu", prerelease="", variant=None,
    arch={"family": platform.machine(), "variant": None}, url="$INDEX/python.tar.gz", sha256=None)
json.dump({"only": build}, open(index + "/pythons.json", "w"))
with zipfile.ZipFile(index + "/simple/tiny/tiny-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("tiny.py", "name = 'tiny'")
    wheel.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
    wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("tiny-1.0.dist-info/RECORD", "")
`)
	u.Sh("/usr/bin/python3 ~/pack.py")
	u.write(".config/uv/uv.toml", `python-preference = "only-managed"
python-downloads-json-url = "$INDEX/pythons.json"
index-url = "$INDEX/simple"
`)
	u.Write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['tiny']\n")
}

const importTiny = `.venv/bin/python -c 'import tiny; print(tiny.name)'`

func TestUvWithTheUsersPython(t *testing.T) {
	for _, mode := range []string{"hardlink", "symlink", "copy"} {
		t.Run(mode, func(t *testing.T) {
			u := newUser(t, "uv")
			u.pythonProject()
			u.shell(u.Home, "uv python install; rm index/python.tar.gz")
			u.twins("uv sync --link-mode "+mode, importTiny, "tiny")
		})
	}
}

func TestUvInstallsAPythonThatLasts(t *testing.T) {
	u := newUser(t, "uv")
	u.pythonProject()
	u.twins("uv sync", importTiny+"; uv run python -c 'import tiny'", "tiny")
}
