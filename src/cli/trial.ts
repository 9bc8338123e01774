import { join } from 'node:path';
import { createEngine } from '../config/engine.js';
import { assignAll, type Config, mergeConfig } from '../config/load.js';
import { FileJackError } from '../errors.js';
import { makeDirectory, readOperatorFile } from '../fence/operator-files.js';
import type { Engine } from '../mcp/engine.js';
import { findTool } from '../tools/catalog.js';

/** Real calls on files in a scratch folder. They have an undo store of their own there, and no audit log. */
export class Trial {
  private readonly root: string;
  private readonly engine: Engine;

  constructor(scratch: string, { settings }: Config) {
    this.root = makeDirectory(join(scratch, 'files'));
    const own = {
      allowed_paths: [this.root],
      state_dir: join(scratch, 'state'),
      portable_fence: settings.portable_fence,
    };
    this.engine = createEngine(mergeConfig([assignAll(own)], undefined));
  }

  async write(): Promise<string> {
    await this.call('write_file', { path: 'written.txt', content: 'first\n' });
    await this.call('edit_file', { path: 'written.txt', edits: [{ old_text: 'first', new_text: 'second' }] });
    expectText('the edited file', this.onDisk('written.txt'), 'second\n');
    return 'a file was made and edited';
  }

  async read(): Promise<string> {
    this.plant('read.txt', 'café\n');
    expectText('read_file', await this.call('read_file', { path: 'read.txt' }), 'café\n');
    return 'a file was read';
  }

  async undo(): Promise<string> {
    this.plant('undone.txt', 'first\n');
    await this.call('edit_file', { path: 'undone.txt', edits: [{ old_text: 'first', new_text: 'second' }] });
    await this.call('delete_file', { path: 'undone.txt' });
    const [deletion, edit] = this.engine.store.ids();
    await this.call('undo_change', { id: deletion });
    expectText('the restored file', this.onDisk('undone.txt'), 'second\n');
    await this.call('undo_change', { id: edit });
    expectText('the restored file', this.onDisk('undone.txt'), 'first\n');
    return 'an edit and a delete were undone';
  }

  async search(): Promise<string> {
    this.plant('hit.txt', 'hay\na needle\n');
    this.plant('miss.txt', 'hay\n');
    const found = await this.call('grep_file', { path: '.', pattern: 'ne+dle' });
    if (!/hit\.txt\s+2:a needle/.test(found) || found.includes('miss.txt'))
      throw new Error('ripgrep did not find the one line that matches. Install FileJack again.');
    return 'ripgrep runs, and found the one line that matches';
  }

  /** Past the tools, so that one check does not rest on another. */
  private plant(name: string, text: string): void {
    const file = this.engine.operatorWorkspace().disk.create(join(this.root, name), 0o600);
    try {
      file.write(Buffer.from(text));
    } finally {
      file.close();
    }
  }

  private onDisk(name: string): string {
    return readOperatorFile(join(this.root, name)).toString();
  }

  private async call(name: string, args: object): Promise<string> {
    const { dispatcher, operatorWorkspace } = this.engine;
    const result = await dispatcher.call({
      tool: findTool(name),
      args,
      workspace: operatorWorkspace(),
      caller: {},
      quiet: true,
    });
    if (result.error) {
      const { code, message, resolution } = result.error;
      throw new FileJackError(
        code,
        `${name}: ${message}`,
        name === 'grep_file' ? 'Install FileJack again.' : resolution,
      );
    }
    const [payload] = result.content;
    return payload?.type === 'text' ? payload.text : '';
  }
}

function expectText(what: string, got: string, wanted: string): void {
  if (got !== wanted) throw new Error(`${what} gave ${JSON.stringify(got)}, not ${JSON.stringify(wanted)}.`);
}
