// Builds dist/tyba-sidecar-<target>.vsix for every platform, from the binaries in dist/bin.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildVsix, projectDir } from "./vsix.mjs";

const goPlatforms = {
  "linux-x64": "linux-amd64",
  "linux-arm64": "linux-arm64",
  "darwin-x64": "darwin-amd64",
  "darwin-arm64": "darwin-arm64",
};

for (const [target, platform] of Object.entries(goPlatforms)) {
  const binary = join(projectDir, "dist/bin", platform, "tyba-sidecar");
  if (!existsSync(binary)) {
    console.error(`${binary} is missing; run \`make binaries\` at the root of the project`);
    process.exit(1);
  }
  await buildVsix({ target, binary, packagePath: join(projectDir, "dist", `tyba-sidecar-${target}.vsix`) });
}
