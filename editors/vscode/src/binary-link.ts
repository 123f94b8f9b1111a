// A link to the binary, at a path that outlasts updates of the extension.
// Terminals that VS Code restores run it, and every terminal has it on PATH.
import { mkdir, rename, rm, symlink } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import type * as vscode from "vscode";

export class BinaryLink {
  readonly path: string;

  constructor({ globalStorageUri, environmentVariableCollection: variables }: vscode.ExtensionContext) {
    this.path = join(globalStorageUri.fsPath, "bin", "tyba-sidecar");
    variables.description = "Puts tyba-sidecar on PATH";
    // It comes last, so that a copy that the user installed wins. A login shell
    // may reset PATH, so shell integration adds it once more.
    const options = { applyAtProcessCreation: true, applyAtShellIntegration: true };
    variables.append("PATH", delimiter + dirname(this.path), options);
  }

  async pointAt(binary: string): Promise<void> {
    // Another window may be using the link, so it is replaced in one step.
    const draft = `${this.path}.${process.pid}`;
    await mkdir(dirname(this.path), { recursive: true });
    await rm(draft, { force: true });
    await symlink(binary, draft);
    await rename(draft, this.path);
  }
}
