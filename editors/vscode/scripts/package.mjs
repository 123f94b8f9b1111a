// Builds dist/tyba-sidecar-<target>.vsix for every platform.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { buildVsix, projectDir } from "./vsix.mjs";

const goPlatforms = {
  "linux-x64": "linux-amd64",
  "linux-arm64": "linux-arm64",
  "darwin-x64": "darwin-amd64",
  "darwin-arm64": "darwin-arm64",
};

execFileSync("make", ["binaries"], { cwd: projectDir, stdio: "inherit" });
for (const [target, platform] of Object.entries(goPlatforms)) {
  await buildVsix({
    target,
    binary: join(projectDir, "dist/bin", platform, "tyba-sidecar"),
    packagePath: join(projectDir, "dist", `tyba-sidecar-${target}.vsix`),
  });
}
