import { oneLine } from '../text/format.js';
import { type Command, configFrom, misuse } from './command.js';
import { CLIENT_NAMES, clientNamed } from './setup/clients.js';
import { httpEntry, stdioEntry } from './setup/entry.js';
import { SetupHistory } from './setup/history.js';
import { withEntry } from './setup/settings-text.js';
import { editSettings, MAKER } from './setup/write.js';
import { paint, print, warn } from './terminal.js';

export const setup: Command = {
  name: 'setup',
  operands: 'CLIENT DIR... [--write]',
  summary: `Print or write settings for ${CLIENT_NAMES}`,
  flags: ['write'],
  async run([name, ...directories], flags) {
    if (name === undefined) throw misuse(setup);
    const client = clientNamed(name);
    // Loading the settings checks them now, rather than inside the client.
    const config = configFrom(flags, directories);
    const { settings } = config;
    const entry =
      settings.transport === 'http' ? httpEntry(client, settings) : stdioEntry(client, directories, flags, config);
    const file = client.file();
    const edit = (text: string): Promise<string> => withEntry(client, entry, text, file);
    if (!('write' in flags.options)) {
      const other = client.projectFile ? `, or to ${client.projectFile} in a project` : '';
      warn(`Add this to ${file} (--write does that)${other}:`);
      print(await edit(''));
      return 0;
    }
    const about = { tool: 'setup', caller: { client: MAKER + client.name } };
    const { id, notes } = await editSettings(new SetupHistory(settings), file, edit, about);
    for (const note of notes) warn(oneLine(`Note: ${note}`));
    if (id === undefined) print(oneLine(`${file} has these settings already.`));
    else {
      const store = flags.assignments.some((given) => given.name === 'state_dir') ? ', with the same --state-dir' : '';
      print(oneLine(`Wrote FileJack's settings to ${file}. Restart ${client.name} to use them.`));
      print(paint('dim', `To take it back: filejack undo ${id}${store}`));
    }
    return 0;
  },
};
