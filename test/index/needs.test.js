import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needsOf } from '../../src/search/index/needs.ts';
import { gramsOf, Signer } from '../../src/search/index/signature.ts';
import { SignatureStore } from '../../src/search/index/signature-store.ts';

const signer = new Signer();

const store = new SignatureStore();

function passes(needs, text) {
  signer.begin();
  signer.add(Buffer.from(text));
  const slot = store.add(signer.finish());
  const mayMeet = needs === undefined || store.mayMeet(slot, needs);
  // Some stay, so that lanes are both shared and used again.
  if (text.length % 2 === 0) store.remove(slot);
  return mayMeet;
}

test('characters that match each other in any case count as one', () => {
  const cased = [];
  for (let code = 0; code < 0x20000; code++)
    if (/\p{CWCM}|\p{CWCF}/u.test(String.fromCodePoint(code))) cased.push(String.fromCodePoint(code));
  const all = cased.join('');
  const differing = cased.filter((char) =>
    all.match(new RegExp(char, 'giu')).some((other) => gramsOf(`ab${other}`)[0] !== gramsOf(`ab${char}`)[0]),
  );
  expect(cased.length).toBeGreaterThan(2000);
  expect(differing).toEqual([]);
});

test('a text that a pattern matches is never ruled out', () => {
  const word = fc.string({ unit: fc.constantFrom('a', 'b', 'é'), minLength: 1, maxLength: 4 });
  const repeat = fc.constantFrom('', '', '', '?', '*', '+', '{2}', '{0,2}', '+?');
  const { pattern } = fc.letrec((tie) => ({
    atom: fc.oneof(
      { maxDepth: 2 },
      word,
      word,
      fc.constantFrom('.', '[ab]', '[^a]', '\\x61'),
      tie('pattern').map((inner) => `(${inner})`),
    ),
    sequence: fc
      .array(fc.tuple(tie('atom'), repeat), { minLength: 1, maxLength: 3 })
      .map((parts) => parts.flat().join('')),
    pattern: fc.array(tie('sequence'), { minLength: 1, maxLength: 2 }).map((options) => options.join('|')),
  }));
  const texts = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', 'é'), maxLength: 7 }), {
    minLength: 30,
    maxLength: 30,
  });
  let ruledOut = 0;
  fc.assert(
    fc.property(pattern, texts, (source, all) => {
      const needs = needsOf(source);
      const out = all.filter((text) => !passes(needs, text));
      ruledOut += out.length;
      return !out.some((text) => new RegExp(source, 'u').test(text));
    }),
    { seed: 16, numRuns: 300 },
  );
  expect(ruledOut).toBeGreaterThan(500);
});

test.each([
  'needle',
  'nee+dle',
  String.raw`\bneedle\w*\(`,
  'needle|thread',
  '(?i)[Nn]eedle',
  '東京都庁',
  'x.*(needle)+',
])('%s rules out other text', (pattern) => expect(passes(needsOf(pattern), 'a stack of hay')).toBe(false));

test.each([
  'ab',
  String.raw`\w+`,
  'needle|.',
  '(needle)?',
  '(?x)n e e d l e',
  '(?-u)needle',
  'needle{ 0 }',
  '[a[b]]needle',
])('%s is left to the scan', (pattern) => expect(needsOf(pattern)).toBeUndefined());
