import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AccessPolicy } from '../../src/policy/access-policy.ts';
import { PathRules } from '../../src/policy/paths.ts';
import { holdsPrograms, rootProblem } from '../../src/policy/protected.ts';

const windows = new PathRules('win32', 'C:\\Users\\me');
const mac = new PathRules('darwin', '/Users/me');
const linux = new PathRules('linux', '/home/me');
const below = (paths, root, path) => paths.below(paths.resolve(root, '.'), paths.resolve(root, paths.expand(path)));

describe('Windows', () => {
  test.each([
    ['c:\\x', 'C:\\x\\a', 'a'],
    ['C:\\x\\', 'c:/X/a/b', 'a\\b'],
    ['C:\\', 'c:\\a', 'a'],
    ['C:\\x', 'file:///c%3A/x/a%20b', 'a b'],
    ['C:\\Users\\me', '~\\a', 'a'],
    ['\\\\host\\share\\', '\\\\HOST\\share\\a', 'a'],
    ['\\\\host\\share', 'file://host/share/a', 'a'],
    ['\\\\host\\share', '\\\\host\\share2\\a', undefined],
    ['C:\\x', 'C:\\x-old\\a', undefined],
    ['C:\\x', 'D:\\x\\a', undefined],
    ['C:\\x', 'C:\\x\\..\\y', undefined],
    ['C:\\x', '\\\\?\\C:\\x\\a', 'a'],
    ['C:\\x', '\\\\.\\PhysicalDrive0', undefined],
    ['C:\\x', '/mnt/c/x/a', undefined],
  ])('below %s, %s is %s', (root, path, relative) => expect(below(windows, root, path)).toBe(relative));

  test('names that stand for something else are refused', () => {
    const odd = ['a:stream', '.env::$DATA', '.env.', '.env ', 'a.\\b', 'NUL', 'a\\con.txt', 'COM¹', 'a?'];
    expect(odd.filter((name) => !windows.nameProblem(name))).toEqual([]);
    expect(['console.txt', 'a b\\c.d', '~a'].filter((name) => windows.nameProblem(name))).toEqual([]);
    expect(odd.filter((name) => linux.nameProblem(name))).toEqual([]);
    expect(['C:x', '\\x', 'C:/x'].map((path) => windows.isAbsolute(path))).toEqual([false, false, true]);
    expect(windows.hasParentStep('a\\..\\b')).toBe(true);
  });

  test('the policy reads backslashes', () => {
    const policy = new AccessPolicy({ denied_paths: ['C:\\x\\no', 'C:\\x\\*.log'] }, { paths: windows });
    const rule = (path) => policy.fileRule(path, 'C:\\', 'write');
    expect(['c:\\X\\NO\\a', 'C:\\x\\a.LOG', 'C:\\x\\.env', 'C:\\x\\.Git\\a'].map(rule)).toEqual([
      'denied_paths',
      'denied_paths',
      'secret',
      'runs_code',
    ]);
    expect(['C:\\Windows\\a', 'C:\\Program Files (x86)\\a', 'C:\\Users\\me\\.a', 'C:\\x\\a'].map(rule)).toEqual([
      'system',
      'system',
      'home',
      undefined,
    ]);
  });
});

describe('Windows paths as people and other programs write them', () => {
  test.each([
    ['/c:/x/a', 'c:\\x\\a'],
    ['/C:', 'C:\\'],
    ['//?/C:/x', 'C:\\x'],
    ['\\\\?\\UNC\\host\\share\\a', '\\\\host\\share\\a'],
    ['C:\\100%\\a;b', 'C:\\100%\\a;b'],
  ])('%s is %s', (given, path) => expect(windows.resolve('D:\\', windows.expand(given))).toBe(path));

  test('a variable or a list in one path is named as the cause', () => {
    for (const path of ['%USERPROFILE%', '%AppData%\\x', '$env:TEMP/x'])
      expect(() => windows.expand(path)).toThrow('not expanded');
    expect(() => windows.expand('C:\\a;D:\\b')).toThrow('several paths');
    expect(['C:\\a;D:\\b', '**\\a;*.log', 'C:\\a;b'].map((text) => windows.splitList(text).length)).toEqual([2, 2, 1]);
    expect([linux.expand('%HOME%'), linux.splitList('/a;/b')]).toEqual(['%HOME%', ['/a;/b']]);
  });

  test.each([
    '**\\secrets',
    '**\\secrets\\**',
    '**\\secrets\\',
    '**/secrets\\*.txt',
    'C:\\x\\**\\secrets',
    '/c:/x/a/secrets',
    '~\\..\\..\\x\\a',
  ])('the rule %s protects', (rule) => {
    const policy = new AccessPolicy({ denied_paths: [rule] }, { paths: windows });
    expect(['C:\\x\\a\\Secrets\\k.txt', 'C:\\x\\b.txt'].map((path) => policy.fileRule(path, 'C:\\x', 'read'))).toEqual([
      'denied_paths',
      undefined,
    ]);
  });

  test('a backslash in a glob separates, unless it escapes brackets', () => {
    const globs = ['src\\Main.ts', 'src\\**\\*.{c,h}', 'app\\[id]\\x', 'app\\\\[id\\]\\x'];
    expect(globs.map((glob) => windows.globWithSlashes(glob))).toEqual([
      'src/Main.ts',
      'src/**/*.{c,h}',
      'app/[id]/x',
      'app/\\[id\\]/x',
    ]);
    expect(globs.map((glob) => linux.globWithSlashes(glob))).toEqual(globs);
  });
});

test.each([
  [windows, '', 'AppData/Roaming/app/token.json', 'read', 'home_settings'],
  [windows, '', 'appdata', 'read', 'home_settings'],
  [windows, '', 'NTUSER.DAT', 'read', 'home_settings'],
  [windows, '', 'Documents/WindowsPowerShell/Modules/a.psm1', 'write', 'home_settings'],
  [windows, '', 'OneDrive - Firm/Dokumente/PowerShell/a.ps1', 'write', 'home_settings'],
  [windows, '', 'code/PowerShell/a.ps1', 'write', undefined],
  [windows, '', 'Library/a', 'write', undefined],
  [windows, 'Documents', 'Documents/PowerShell/profile.ps1', 'write', 'home_settings'],
  [windows, 'AppData/Local/Temp', 'AppData/Local/Temp/a', 'write', undefined],
  [windows, 'AppData', 'AppData/Roaming/Microsoft/Credentials/a', 'read', 'secret'],
  [windows, 'AppData', 'AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/a.cmd', 'write', 'runs_code'],
  [mac, '', 'Library/Application Support/app/token', 'read', 'home_settings'],
  [mac, '', 'Library/CloudStorage/Dropbox/a', 'write', undefined],
  [mac, '', 'Library of books/a', 'write', undefined],
  [
    mac,
    'Library/Mobile Documents/com~apple~CloudDocs',
    'Library/Mobile Documents/com~apple~CloudDocs/a',
    'write',
    undefined,
  ],
  [mac, 'Library', 'Library/Keychains/login.keychain-db', 'read', 'secret'],
  [mac, 'Library', 'Library/LaunchAgents/a.plist', 'write', 'runs_code'],
  [linux, '', 'Library/AppData/a', 'write', undefined],
])('settings at home: case %#', (paths, root, path, intent, rule) => {
  const at = (relative) => paths.resolve(paths.home, relative);
  expect(new AccessPolicy({}, { paths }).fileRule(at(path), at(root), intent)).toBe(rule);
});

test('macOS matches a root in any case and Unicode form; Linux does not, and translates nothing', () => {
  expect(below(mac, '/Users/me/Café', '/users/me/cafe\u0301/A')).toBe('A');
  expect(below(linux, '/home/me/x', '/home/me/X/a')).toBeUndefined();
  expect(below(linux, '/mnt/c/x', '/mnt/c/x/a\\b')).toBe('a\\b');
  expect(linux.isAbsolute('C:\\x')).toBe(false);
});

test.each([
  ['/etc /usr /lib64 /var /root /private/etc /private/var /proc/1 /sys/fs c:/windows //?/c:/x', false, false],
  ['/etc/nginx /private/etc/ssl /boot/efi /dev/shm', true, false],
  ['/var/www /root/app /private/var/folders/x /usr/src/app /etcetera /home/me c:/users/me', true, true],
])('%s as a root: by the operator %s, by a client %s', (keys, byOperator, byClient) => {
  for (const key of keys.split(' '))
    expect([!rootProblem(key, true), !rootProblem(key, false)], key).toEqual([byOperator, byClient]);
});

test('folders of installed programs are told from project folders', () => {
  expect(['c:/windows/system32', 'c:/program files/app', '/usr/bin', '/usr/local/lib/x'].every(holdsPrograms)).toBe(
    true,
  );
  expect(['/usr/src/app', '/var/www', '/root/app', '/home/me/bin'].some(holdsPrograms)).toBe(false);
});

test('a deny rule holds for any name, in any case and Unicode form', () => {
  const name = fc.string({ unit: fc.constantFrom(...'aBéÅſßσςİk []()}+!,.', '{a,b}'), minLength: 1, maxLength: 6 });
  const property = fc.property(name, fc.constantFrom('NFC', 'NFD'), (folder, form) => {
    const policy = new AccessPolicy({ denied_paths: [`/r/x${folder}/*.txt`] }, { paths: linux });
    const asked = `/r/x${folder.toUpperCase().normalize(form)}/a.txt`;
    expect(policy.fileRule(asked, '/r', 'read')).toBe('denied_paths');
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
