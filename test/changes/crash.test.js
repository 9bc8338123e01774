import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { killRuns, SCENARIOS, Site, treeOf } from '../../stress/kills.ts';
import { run, scratch, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { serve } from './support.ts';

/** A replace that was killed with part of its files published. */
async function halfPublished() {
  for (let tries = 0; tries < 20; tries++) {
    const site = new Site(SCENARIOS.replace);
    onTestFinished(() => site.remove());
    const before = treeOf(site.root);
    await site.killAt('d5/f150.txt');
    if (fs.readFileSync(join(site.root, 'd9/f299.txt'), 'utf8').includes('oldName')) return { site, before };
  }
  throw new Error('every kill came too late');
}

describe('SIGKILL', () => {
  test.each([
    ['replace', 4],
    ['mixed', 6],
  ])('leaves a %s change wholly old or wholly new', async (scenario, runs) => {
    // The run throws at any other tree. It proves something only if a kill left a mixed one to recover from.
    expect((await killRuns({ scenario, runs })).midPublish).toBeGreaterThan(0);
  });

  test('never leaves part of a new file under its name', async () => {
    const site = new Site(SCENARIOS.create);
    onTestFinished(() => site.remove());
    const { path, content } = SCENARIOS.create.call.arguments;
    await site.killAt(path);
    const sizes = () => fs.readdirSync(site.root).map((name) => [name, fs.statSync(join(site.root, name)).size]);
    expect(sizes()).toContainEqual([path, content.length]);
    site.restart();
    expect([
      [['other.txt', 5]],
      [
        [path, content.length],
        ['other.txt', 5],
      ],
    ]).toContainEqual(sizes());
  });

  test('during recovery is recovered from in turn', async () => {
    const { site, before } = await halfPublished();
    await site.run(site.watch('d4/f140.txt'));
    site.restart();
    expect(treeOf(site.root)).toEqual(before);
    expect(site.stored('active')).toEqual([]);
  });

  test('keeps an edit that the user made before the restart, and the old content if it was moved aside', async () => {
    const { site, before } = await halfPublished();
    fs.writeFileSync(join(site.root, 'd0/f001.txt'), 'mine');
    fs.writeFileSync(join(site.root, 'd9/f299.txt'), 'mine too');
    const rescued = /is in ".*(d0\/f001\.txt\.recovered-\w+)"/.exec(site.restart())?.[1];
    expect(treeOf(site.root)).toEqual({
      ...before,
      'd0/f001.txt': expect.stringMatching(/ mine$/),
      'd9/f299.txt': expect.stringMatching(/ mine too$/),
      ...(has('a rename that keeps access lists') && has('hard links') && { [rescued]: before['d0/f001.txt'] }),
    });
  });
});

// Kill points too narrow to hit by timing, laid out as the format describes them.
describe('an abandoned record', () => {
  const ID = '0000000000001';
  const blob = (text) => ({ size: text.length, sha256: createHash('sha256').update(text).digest('hex') });
  const file = (text) => ({ kind: 'file', content: blob(text) });
  const side = (index, ending) => `.filejack-${ID}-${index}.${ending}`;

  function abandon(stateDir, root, steps, data = '', marks = []) {
    const frame = (name, value, json = JSON.stringify(value)) =>
      `${name} ${Buffer.byteLength(json)} ${crc32(json).toString(16)}\n${json}\n`;
    const homes = steps(0).map(() => root);
    const heading = {
      id: ID,
      time: '2020-01-01T00:00:00Z',
      tool: 'test',
      roots: [root],
      files: [],
      folders: [],
      homes,
    };
    const head = `${frame('claim', [root.toLowerCase()])}${frame('heading', heading)}data ${data.length} 0\n`;
    fs.mkdirSync(join(stateDir, 'v2/active'), { recursive: true });
    fs.writeFileSync(
      join(stateDir, 'v2/active', `${ID}.nobody`),
      `${head}${data}\n${frame('steps', steps(Buffer.byteLength(head)))}${marks.map((mark) => frame('reached', mark)).join('')}`,
    );
  }

  function recover(root, steps, data) {
    const stateDir = scratch();
    abandon(stateDir, root, steps, data);
    run([root], { env: { FILEJACK_STATE_DIR: stateDir } });
    expect(fs.readdirSync(join(stateDir, 'v2/active'))).toEqual([]);
    return Object.fromEntries(fs.readdirSync(root).map((name) => [name, fs.readFileSync(join(root, name), 'utf8')]));
  }

  test.each(['b', 'A'])(
    'of a move to %s, between its link and its unlink, leaves one name',
    needs('hard links', 'a rename that keeps access lists'),
    (to) => {
      const root = scratch({ a: 'text' });
      fs.linkSync(join(root, 'a'), join(root, to));
      const steps = () => [{ op: 'move', from: join(root, 'a'), path: join(root, to), kind: 'file' }];
      expect(recover(root, steps)).toEqual({ a: 'text' });
    },
  );

  test.each([
    ['half written', 'NEW text', 'old text'],
    ['rewritten by the user', 'my words', 'my words'],
    ['cut short by the user', 'old', 'old'],
  ])('of a write in place that is %s', (_, found, expected) => {
    const root = scratch({ a: found });
    const steps = (offset) => [
      {
        op: 'patch',
        path: join(root, 'a'),
        at: 0,
        removed: { ...blob('old text'), offset },
        added: { ...blob('NEW WORDS'), offset: offset + 8 },
      },
    ];
    expect(recover(root, steps, 'old textNEW WORDS')).toEqual({ a: expected });
  });

  test('of half an append is cut back', () => {
    const root = scratch({ a: 'log\nmo' });
    const steps = (offset) => [
      {
        op: 'patch',
        path: join(root, 'a'),
        at: 4,
        removed: { ...blob(''), offset },
        added: { ...blob('more\n'), offset },
      },
    ];
    expect(recover(root, steps, 'more\n')).toEqual({ a: 'log\n' });
  });

  test('with a step that is stuck has the others taken back, and none of them twice', () => {
    // The names a and b were swapped by way of t.
    const [root, stateDir] = [scratch({ a: 'was b', b: 'was a', stuck: 'NEW text' }), scratch()];
    const at = (name) => join(root, name);
    const move = (from, to) => ({ op: 'move', from: at(from), path: at(to), kind: 'file' });
    const steps = (offset) => [
      move('a', 't'),
      move('b', 'a'),
      move('t', 'b'),
      {
        op: 'patch',
        path: at('stuck'),
        at: 0,
        removed: { ...blob('old text'), offset },
        added: { ...blob('NEW text'), offset: offset + 8 },
      },
    ];
    abandon(stateDir, root, steps, 'BAD textNEW text', [1, 2, 3]);
    const active = join(stateDir, 'v2/active');
    const restart = () => {
      fs.writeFileSync(at('stuck'), 'NEW text');
      run([root], { env: { FILEJACK_STATE_DIR: stateDir } });
      return ['a', 'b'].map((name) => fs.readFileSync(at(name), 'utf8'));
    };
    expect([restart(), restart()]).toEqual([
      ['was a', 'was b'],
      ['was a', 'was b'],
    ]);
    const record = join(active, fs.readdirSync(active)[0]);
    fs.writeFileSync(record, fs.readFileSync(record, 'utf8').replace('BAD text', 'old text'));
    expect([restart(), fs.readFileSync(at('stuck'), 'utf8'), fs.readdirSync(active)]).toEqual([
      ['was a', 'was b'],
      'old text',
      [],
    ]);
  });

  test('is settled by a running server before it touches the same files', needs('hard links'), async () => {
    const s = await serve({ a: 'two', [side(0, 'old')]: 'one', [side(1, 'new')]: 'three' });
    fs.linkSync(s.at('a'), s.at(side(1, 'old')));
    abandon(s.stateDir, s.root, () => [
      { op: 'put', path: s.at('a'), before: file('one'), after: file('two') },
      { op: 'put', path: s.at('a'), before: file('two'), after: file('three') },
    ]);
    await s.ok('append_file', { path: 'a', content: '!' });
    expect(Object.keys(snapshot(s.root))).toEqual(['a']);
    expect(s.read('a')).toBe('one!');
  });
});
