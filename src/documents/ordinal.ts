const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** `style` is how the first item is written: 1, a, A, i or I. */
export function ordinal(number: number, style = '1'): string {
  if (!/^[ai]$/i.test(style) || number < 1 || number > 3999) return String(number);
  let [text, rest] = ['', number];
  if (/a/i.test(style)) text = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  else for (const [letters, value] of ROMAN) for (; rest >= value; rest -= value) text += letters;
  return /[AI]/.test(style) ? text.toUpperCase() : text;
}
