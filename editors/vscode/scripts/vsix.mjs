import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

export const extensionDir = fileURLToPath(new URL("..", import.meta.url));
export const projectDir = join(extensionDir, "../..");

/** Packs the extension with one binary for a VS Code target, such as linux-x64. */
export async function buildVsix({ target, binary, packagePath }) {
  const stage = mkdtempSync(join(tmpdir(), "tyba-vsix-"));
  try {
    await build({
      entryPoints: [join(extensionDir, "src/extension.ts")],
      outfile: join(stage, "out/extension.js"),
      bundle: true,
      minify: true,
      platform: "node",
      target: "node20",
      external: ["vscode"],
    });
    await build({
      entryPoints: [join(extensionDir, "src/webview/form.ts")],
      outfile: join(stage, "out/form.js"),
      bundle: true,
      minify: true,
    });
    for (const name of ["package.json", "README.md", "media"])
      cpSync(join(extensionDir, name), join(stage, name), { recursive: true });
    cpSync(join(projectDir, "LICENSE"), join(stage, "LICENSE"));
    cpSync(binary, join(stage, "bin/tyba-sidecar"), { dereference: true });
    // The stage holds only what ships, and vsce warns unless it is told so.
    writeFileSync(join(stage, ".vscodeignore"), "");
    await createVSIX({ cwd: stage, target, packagePath, dependencies: false, allowMissingRepository: true });
  } finally {
    rmSync(stage, { recursive: true });
  }
}
