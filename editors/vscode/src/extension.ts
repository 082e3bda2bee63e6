// Starts `kiln lsp`, and puts its commands into the palette. docs/editor.md describes them.

import * as vscode from "vscode";
import { LanguageClient, TextDocumentPositionParams } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const restart = (): Promise<void> => start(context);
  context.subscriptions.push(
    vscode.commands.registerCommand("kiln.restart", restart),
    vscode.commands.registerCommand("kiln.choosePermutation", () => atCursor(choosePermutation)),
    vscode.commands.registerCommand("kiln.unpin", () => atCursor((place) => run("kiln.pin", place, null))),
    vscode.commands.registerCommand("kiln.showSlice", () => atCursor((place) => run("kiln.openSlice", place))),
    // The server learns which folders are trusted when it starts.
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("kiln.path") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
  client = undefined;
}

async function start(context: vscode.ExtensionContext): Promise<void> {
  await deactivate();
  const command = vscode.workspace.getConfiguration("kiln").get("path", "kiln");
  const trusted = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  client = new LanguageClient(
    "kiln",
    "Shaderkiln",
    // Windows looks for a program in the working folder first, so that must not be a stranger's.
    { command, args: ["lsp"], options: { cwd: context.extensionPath } },
    {
      documentSelector: [
        { scheme: "file", language: "hlsl" },
        { scheme: "file", pattern: "**/*.{toml,txt}" },
      ],
      initializationOptions: { trustedFolders: trusted.map((folder) => folder.uri.fsPath) },
    },
  );
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage("`kiln lsp` did not start. Install kiln, or give its path in the setting kiln.path.");
  }
}

function run<T>(command: string, ...parameters: unknown[]): Thenable<T> {
  return vscode.commands.executeCommand<T>(command, ...parameters);
}

async function atCursor(work: (place: TextDocumentPositionParams) => Thenable<unknown>): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (client && editor) {
    await work(client.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, editor.selection.active));
  }
}

async function choosePermutation(place: TextDocumentPositionParams): Promise<void> {
  const offered = await run<string[]>("kiln.permutations", place);
  const first = offered.length > 1 ? await vscode.window.showQuickPick(offered, { title: "Shader" }) : (offered[0] ?? "");
  if (first === undefined) {
    return;
  }
  const permutation = await vscode.window.showInputBox({
    title: "Pin a permutation",
    prompt: "A shader, its target if it has one, and the values of its axes.",
    value: first,
  });
  if (permutation) {
    await run("kiln.pin", place, permutation);
  }
}
