/** One line of a git config file. `key` is `section.name` in lower case; a subsection keeps its case. */
export interface GitSetting {
  key: string;
  subsection: string | undefined;
  value: string;
}

const SECTION = /^\s*\[\s*([\w.-]+)(?:\s+"((?:\\.|[^"\\])*)")?\s*\]/;
const SETTING = /^\s*([a-z][\w-]*)\s*(?:=\s*((?:\\.|"(?:\\.|[^"\\])*"|[^"\\;#])*))?/i;

/** The settings in the order of the file, since a later one overrides an earlier one. */
export function parseGitConfig(text: string): GitSetting[] {
  let [section, subsection]: (string | undefined)[] = [];
  return text
    .replace(/^\ufeff|\\\r?\n/g, '')
    .split(/\r?\n/)
    .flatMap((line) => {
      const heading = SECTION.exec(line);
      if (heading) [, section, subsection] = heading;
      const [, name, quoted = 'true'] = SETTING.exec(line.slice(heading?.[0].length)) ?? [];
      const value = quoted.trim().replace(/\\(.)|"/g, '$1');
      return name ? { key: `${section}.${name}`.toLowerCase(), subsection, value } : [];
    });
}
