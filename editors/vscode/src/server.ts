/** The language server's life: finding it, starting it, and what it last said of the workspace. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  type ExecuteCommandMiddleware,
  LanguageClient,
  type LanguageClientOptions,
  type RequestParam,
  type RequestType,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import { findExecutable } from "./executable";
import type { PrivateCopy } from "./privateCopy";
import { SetupError } from "./programs";
import { addressAsked, type Summary, summarised } from "./protocol";
import { askAddress } from "./scenarios";
import { serverSettings, setting } from "./settings";
import { installWithProgress, offerInstall, reportFailure } from "./setup";

export const LANGUAGES = [
  "javascript",
  "javascriptreact",
  "typescript",
  "typescriptreact",
  "python",
  "ruby",
  "go",
  "java",
  "yaml",
  "json",
  "jsonc",
];

export type ServerState = "starting" | "installing" | "missing" | "ready" | "stopped";

export class Server {
  state: ServerState = "starting";
  summary: Summary | undefined;
  /** What the first analysis of a folder is doing. */
  progress: string | undefined;
  /** Lets the editor's own interface stand in for a command of the server. */
  intercept: ExecuteCommandMiddleware["executeCommand"];

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private client: LanguageClient | undefined;
  private turns: Promise<void> = Promise.resolve();

  constructor(
    private readonly copy: PrivateCopy,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  restart({ install = false } = {}): Promise<void> {
    // One at a time, or two servers would claim the same commands.
    this.turns = this.turns.then(() => this.replace(install));
    return this.turns;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(() => undefined);
  }

  async pushSettings(): Promise<void> {
    if (this.client?.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, {
        settings: { unwind: serverSettings() },
      });
    }
  }

  /** Wait for a server that is on its way. It fails, with a message for the user, if there is none. */
  async request<P, R>(
    type: RequestType<P, R, void>,
    params: RequestParam<P>,
    token?: vscode.CancellationToken,
  ): Promise<R> {
    await this.turns;
    if (this.client?.state === State.Starting) {
      await this.client.start();
    }
    if (!this.client?.isRunning()) {
      const next = this.state === "missing" ? "Install" : "Restart";
      throw new SetupError(`Unwind's server is not running. Run "Unwind: ${next} the Server".`);
    }
    return this.client.sendRequest(type, params, token);
  }

  private async replace(isAsked: boolean): Promise<void> {
    await this.stop();
    this.enter("starting");
    try {
      let executable = await findExecutable(setting("serverPath", ""), this.copy);
      if (!executable && (isAsked || (await this.copy.wasEverInstalled()))) {
        this.enter("installing");
        executable = await installWithProgress(this.copy, this.log);
      } else if (!executable) {
        void offerInstall();
      }
      await (executable ? this.launch(executable) : this.enter("missing"));
    } catch (error) {
      const wasInstalling = this.state === "installing";
      const { message } = error as Error;
      this.log.error(message);
      this.enter(wasInstalling ? "missing" : "stopped");
      void reportFailure(
        error instanceof SetupError ? message : `Unwind's server did not start (${message}). See the log.`,
        wasInstalling ? "unwind.install" : "unwind.restart",
      );
    }
  }

  private async launch(command: string): Promise<void> {
    this.log.info(`Starting ${command}`);
    // Not the workspace's folder, where a version manager's shim would obey the workspace's files.
    const executable = { command, args: ["lsp", "--stdio"], options: { cwd: homedir() } };
    const client = new LanguageClient("unwind", "Unwind", executable, this.clientOptions());
    this.client = client;
    client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { unwindSummary: true, unwindAskAddress: true };
      },
      initialize: () => undefined,
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    });
    client.onRequest(addressAsked, askAddress);
    client.onNotification(summarised, (summary) => this.enter("ready", summary));
    // The client restarts a server that crashes, up to four times in three minutes.
    client.onDidChangeState(({ newState }) => {
      if (client === this.client && newState !== State.Running) {
        this.enter(newState === State.Starting ? "starting" : "stopped");
      }
    });
    await client.start();
  }

  private clientOptions(): LanguageClientOptions {
    return {
      documentSelector: [
        ...LANGUAGES.map((language) => ({ scheme: "file", language })),
        // The language of these depends on which other extensions are installed.
        { scheme: "file", pattern: "**/{unwind.toml,application*.properties,*.prisma,*.sql}" },
        { scheme: "file", pattern: "**/docs/unwind/**/*.md" },
      ],
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: serverSettings,
      middleware: {
        executeCommand: (command, args, next) =>
          this.intercept ? this.intercept(command, args, next) : next(command, args),
        handleWorkDoneProgress: (token, params, next) => {
          // Indexing shows in our own status item. A second spinner beside it would be clutter.
          const isIndexing = String(token).startsWith("unwind-indexing");
          if (isIndexing) {
            this.progress = params.kind === "end" ? undefined : (params.message ?? "Indexing");
            this.changed.fire();
          }
          if (!isIndexing || params.kind === "end") {
            next(token, params);
          }
        },
      },
    };
  }

  private enter(state: ServerState, summary?: Summary): void {
    this.state = state;
    this.summary = summary;
    this.progress = summary && this.progress;
    this.changed.fire();
  }
}
