// The connection to the sidecar. Nothing else knows LSP.
import { access, constants } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { LanguageClient, MessageType, ResponseError, ShowMessageNotification, State } from "vscode-languageclient/node";
import { Fault } from "./fault";
import type { FaultData, Methods, Notifications } from "./protocol";
import { reported, tell } from "./ui";

const pathSetting = "tybaSidecar.path";

export class Sidecar {
  readonly log = vscode.window.createOutputChannel("Tyba", { log: true });
  private readonly running = new vscode.EventEmitter<boolean>();
  /** Fires at every start and stop, those around a crash included. */
  readonly onRunning = this.running.event;
  private readonly notifications: { [N in keyof Notifications]: vscode.EventEmitter<Notifications[N]> } = {
    consentChanged: new vscode.EventEmitter(),
    sessionChanged: new vscode.EventEmitter(),
    output: new vscode.EventEmitter(),
  };
  private client = Promise.resolve<LanguageClient | undefined>(undefined);

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.log,
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration(pathSetting)) this.restart();
      }),
    );
  }

  /** The setting has machine scope, so a workspace cannot choose the binary. */
  get binary(): string {
    const chosen = vscode.workspace.getConfiguration().get(pathSetting, "").trim();
    return chosen || this.context.asAbsolutePath("bin/tyba-sidecar");
  }

  restart(): void {
    this.client = this.stop()
      .then(() => this.start())
      .catch((error: unknown) => {
        this.running.fire(false);
        const cause = error instanceof Error ? error.message : String(error);
        tell(
          "Error",
          `Cannot run tyba-sidecar (${cause}). Correct or clear the setting ${pathSetting}, or install the extension that is built for this platform.`,
          {
            "Open Settings": () => vscode.commands.executeCommand("workbench.action.openSettings", pathSetting),
          },
        );
        return undefined;
      });
  }

  async stop(): Promise<void> {
    const client = await this.client;
    // One that does not stop when asked is killed by the client.
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
  }

  on<N extends keyof Notifications>(name: N, listener: (params: Notifications[N]) => unknown): vscode.Disposable {
    return this.notifications[name].event((params) => reported(() => listener(params)));
  }

  async request<M extends keyof Methods>(method: M, params: Methods[M][0]): Promise<Methods[M][1]> {
    const client = await this.client;
    if (!client || client.state === State.Stopped) {
      throw new Error('the sidecar is not running; run "Tyba: Restart Sidecar"');
    }
    try {
      return await client.sendRequest(`tyba/${method}`, params);
    } catch (error) {
      throw error instanceof ResponseError && error.data ? new Fault(error.message, error.data as FaultData) : error;
    }
  }

  private async start(): Promise<LanguageClient> {
    const command = this.binary;
    if (!isAbsolute(command)) throw new Error(`${command} is not an absolute path`);
    await access(command, constants.X_OK);

    const client = new LanguageClient(
      "tybaSidecar",
      "Tyba",
      { command, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: ["**/.tyba/*", "**/.env", "**/tyba-sidecar/config.toml"].map((pattern) => ({
          scheme: "file",
          pattern,
        })),
        initializationOptions: { ownUI: true },
        outputChannel: this.log,
      },
    );
    for (const [name, emitter] of Object.entries<vscode.EventEmitter<unknown>>(this.notifications)) {
      client.onNotification(`tyba/${name}`, (params: unknown) => emitter.fire(params));
    }
    // The client's own handler would render links in the text.
    client.onNotification(ShowMessageNotification.type, ({ type, message }) =>
      tell(type === MessageType.Error ? "Error" : type === MessageType.Warning ? "Warning" : "Information", message),
    );
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Starting) this.running.fire(newState === State.Running);
    });
    await client.start();
    return client;
  }
}
