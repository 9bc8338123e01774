// Other people's work that is compiled into a package's WebAssembly, and that the package's own licence leaves out.
// When one of these packages is upgraded, check its list against the third-party folder of the project that it builds.

export interface Work {
  name: string;
  /** As the work's own licence gives it. */
  copyright?: string;
  /** SPDX ids. */
  licences: string[];
  /** A statement that the licence asks for, or its terms if it has no id. */
  notice?: string;
}

const mit = (name: string, copyright: string): Work => ({ name, copyright, licences: ['MIT'] });

const EMSCRIPTEN = [mit('Emscripten', '2010-2014 Emscripten authors'), mit('musl', '2005-2020 Rich Felker, et al.')];
const ICU: Work = {
  name: 'ICU',
  copyright: '2016-2023 Unicode, Inc.; 1995-2016 International Business Machines Corporation and others',
  licences: ['Unicode-3.0', 'ICU'],
};

const IN_PDFIUM: Work[] = [
  { name: "PDFium's original code and fonts", copyright: '2014 Foxit Software Inc.', licences: ['BSD-3-Clause'] },
  {
    name: 'FreeType',
    copyright: 'The FreeType Project (www.freetype.org). All rights reserved.',
    licences: ['FTL'],
    notice: 'This software is based in part on the work of the FreeType Team.',
  },
  {
    name: 'libjpeg-turbo',
    copyright: '1991-2020 Thomas G. Lane, Guido Vollbeding; 2009-2024 D. R. Commander; 2015 Viktor Szathmáry',
    licences: ['IJG', 'BSD-3-Clause', 'Zlib'],
    notice: 'This software is based in part on the work of the Independent JPEG Group.',
  },
  {
    name: 'OpenJPEG',
    copyright: [
      '2002-2014 Universite catholique de Louvain (UCL), Belgium',
      '2002-2014 Professor Benoit Macq',
      '2003-2014 Antonin Descampe',
      '2003-2009 Francois-Olivier Devaux',
      '2005 Herve Drolon, FreeImage Team',
      '2002-2003 Yannick Verschueren',
      '2001-2003 David Janssens',
      "2008, 2011-2012 Centre National d'Etudes Spatiales (CNES), France",
      "2012 CS Systemes d'Information, France",
    ].join('; '),
    licences: ['BSD-2-Clause'],
  },
  mit('Little CMS', '1998-2023 Marti Maria Saguer'),
  {
    name: 'Anti-Grain Geometry 2.3',
    copyright: '2002-2005 Maxim Shemanarev (http://www.antigrain.com)',
    licences: [],
    notice: 'It may be copied, used, changed, sold and passed on with this copyright notice, and has no warranty.',
  },
  { name: 'zlib', copyright: '1995-2024 Jean-loup Gailly and Mark Adler', licences: ['Zlib'] },
  { name: 'libpng', copyright: '1995-2019 The PNG Reference Library Authors', licences: ['libpng-2.0'] },
  { name: 'Abseil', copyright: 'The Abseil Authors', licences: ['Apache-2.0'] },
  mit('fast_float', '2021 The fast_float authors'),
  { name: "LLVM's C++ library", copyright: 'the LLVM Project', licences: ['Apache-2.0', 'LLVM-exception'] },
  ICU,
];

const IN_TREE_SITTER: Work[] = [
  mit('Tree-sitter', '2018 Max Brunsfeld'),
  mit('tree-sitter-bash', '2017 Max Brunsfeld'),
  mit('tree-sitter-c-sharp', '2014-2023 Max Brunsfeld, Damien Guard, Amaan Qureshi, and contributors'),
  mit('tree-sitter-cpp', '2014 Max Brunsfeld'),
  mit('tree-sitter-go', '2014 Max Brunsfeld'),
  mit('tree-sitter-java', '2017 Ayman Nadeem'),
  mit('tree-sitter-javascript', '2014 Max Brunsfeld'),
  mit('tree-sitter-php', '2017 Josh Vera, GitHub; 2019 Max Brunsfeld, Amaan Qureshi, Christian Frøystad, Caleb White'),
  mit('tree-sitter-python', '2016 Max Brunsfeld'),
  mit('tree-sitter-ruby', '2016 Rob Rix'),
  mit('tree-sitter-rust', '2017 Maxim Sokolov'),
  mit('tree-sitter-typescript, with TSX', '2017 Max Brunsfeld'),
  ICU,
];

// The Rust crates are those whose source paths are in the binary. Where a crate offers a choice of licence, it is MIT.
const crates = (names: string, ...licences: string[]): Work[] =>
  names.split(/\s+/).map((name) => ({ name: `The Rust crate ${name}`, licences }));

const RUST = [
  { name: "Rust's standard library", licences: ['MIT'] },
  ...crates('dlmalloc hashbrown wasm-bindgen', 'MIT'),
];

const IN_ANYDOC: Work[] = [
  ...crates(
    `aes aho-corasick cfb csv csv-core flate2 indexmap log lopdf memchr nom once_cell pdf-inspector quick-xml rand
    rangemap regex regex-automata regex-syntax serde-wasm-bindgen stringprep tinyvec ttf-parser unicode-bidi
    unicode-normalization weezl zip`,
    'MIT',
  ),
  ...crates('encoding_rs', 'MIT', 'BSD-3-Clause'),
  ...crates('zlib-rs', 'Zlib'),
];

const IN_PHOTON: Work[] = [
  { name: 'The font Roboto', copyright: '2011 Google Inc.', licences: ['Apache-2.0'] },
  ...crates('ab_glyph_rasterizer', 'Apache-2.0'),
  ...crates(
    `base64 color_quant console_error_panic_hook fdeflate flate2 gif image imageproc jpeg-decoder js-sys miniz_oxide
    once_cell palette png rusttype tiff ttf-parser weezl`,
    'MIT',
  ),
];

/** By the name of the package that holds them. */
export const EMBEDDED_WORKS: Record<string, Work[]> = {
  '@embedpdf/pdfium': [...IN_PDFIUM, ...EMSCRIPTEN],
  '@vscode/tree-sitter-wasm': [...IN_TREE_SITTER, ...EMSCRIPTEN],
  'sql.js': EMSCRIPTEN,
  '@cf-wasm/photon': [...IN_PHOTON, ...RUST],
  '@firecrawl/anydoc-wasm': [...IN_ANYDOC, ...RUST],
};
