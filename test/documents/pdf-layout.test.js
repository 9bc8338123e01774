import { expect, test } from 'vitest';
import { pdfOf } from './builders.js';
import { readAll } from './support.ts';

const column = (x, lines, top = 700) => lines.map((text, row) => [x, top - 12 * row, text]);
const LEFT = [
  'The harbour opened in the spring, when the',
  'first ships came up the river with timber and',
  'salt, and the town grew around the quay as',
  'traders settled there with their families.',
];
const RIGHT = [
  'Later the railway took most of that trade, so',
  'the warehouses stood empty for many years',
  'until painters and potters moved into them',
  'and opened their workshops to visitors.',
];
const ROWS = [
  ['03/04/2019', 'Northern Freight and Storage Company', '920.68'],
  ['03/10/2019', 'Eastern Printing and Binding Services', '49.88'],
  ['03/21/2019', 'Southern Catering and Events Limited', '24.28'],
];
const cells = ROWS.flatMap((row, y) => row.map((text, x) => [[50, 120, 320][x], 700 - 12 * y, text]));
const prose = [...column(50, LEFT), ...column(300, RIGHT)];
const table = ROWS.map((row) => row.join(' '));

/** Each case is a file, and all the lines of its page. */
const CASES = {
  'a table drawn backwards': [pdfOf(cells.toReversed()), table],
  'a table drawn by column': [pdfOf(cells.toSorted((a, b) => a[0] - b[0])), table],
  'a table on a turned page': [pdfOf(cells, { page: '/Rotate 90' }), table],
  'two columns under a title': [
    pdfOf([[200, 730, 'A short history of the town'], ...prose]),
    ['A short history of the town', ...LEFT, ...RIGHT],
  ],
  'two columns drawn line by line': [pdfOf(prose.toSorted((a, b) => b[1] - a[1])), [...LEFT, ...RIGHT]],
  'two columns above a table': [
    pdfOf([...prose, ...cells.map(([x, y, text]) => [x, y - 100, text])]),
    [...LEFT, ...RIGHT, ...table],
  ],
  'overprinted text': [
    pdfOf(
      [0, 0.3, 0.6].flatMap((dx) => [
        [50 + dx, 700, '2011'],
        [75 + dx, 700 + dx, 'will fill'],
      ]),
    ),
    ['2011 will fill'],
  ],
  'numbers that touch': [
    pdfOf([
      [75, 700, '24.28'],
      [50, 700, '49.88'],
    ]),
    ['49.88 24.28'],
  ],
  'a cell that runs over a number': [
    pdfOf([
      [50, 700, '1234'],
      [62.2, 700, '398'],
    ]),
    ['1234 398'],
  ],
  'a cell that wraps': [
    pdfOf([...column(50, ['Freight, with', 'insurance']), [200, 700, '920.68'], [50, 670, 'Tax'], [200, 670, '7']]),
    ['Freight, with insurance 920.68', 'Tax 7'],
  ],
  'an accent drawn apart': [
    pdfOf([
      [50, 700, 'Cafe'],
      [66.5, 700, '\\302'],
    ]),
    ['Café'],
  ],
  'a superscript': [
    pdfOf([
      [50, 700, '10'],
      [61.2, 704, '6', 6],
      [68, 700, 'litres'],
    ]),
    ['10⁶ litres'],
  ],
  'links, comments and pictures': [
    pdfOf(
      [
        [50, 700, 'the terms'],
        [50, 680, '500'],
      ],
      {
        drawing: 'BI /W 1 /H 1 /BPC 8 /CS /G ID x EI',
        page: `/Annots[<</Subtype/Link/Rect[50 698 95 710]/A<</S/URI/URI(https://example.com/t)>>>>
        <</Subtype/StrikeOut/Rect[50 678 68 690]/T(Reviewer)/Contents(Now 700)>>]`,
      },
    ),
    [
      'the terms',
      '500',
      '[picture]',
      '[the terms](https://example.com/t)',
      '[struck out: 500] [comment] Reviewer: Now 700',
    ],
  ],
  'a bookmark': [
    pdfOf(column(50, ['2 Results', '# of items']), {
      catalog: '/Outlines<</First<</Title(Results)/Dest[3 0 R/Fit]>>>>',
    }),
    ['# 2 Results', '\\# of items'],
  ],
};

test('pages are read in the order that a person would', async () => {
  const results = await readAll(
    Object.fromEntries(Object.entries(CASES).map(([name, [bytes]]) => [`${name}.pdf`, bytes])),
  );
  for (const [name, [, lines]] of Object.entries(CASES))
    expect.soft(results[`${name}.pdf`].text, name).toBe(`--- page 1 ---\n${lines.join('\n')}\n`);
});
