const lines = (text) => text.slice(1);

/** For each language, a source file and its outline. */
export const SAMPLES = {
  'a.ts': [
    `
/** A server. */
@sealed
export class Server<T> extends Base {
  #stop = async (): Promise<void> => {};
  // Ends it.
  @logged()
  close(
    force: boolean, // at once
  ): void {
    const local = 1;
  }
}
export function parse(a: string): number;
export function parse(a: unknown) {
  return 1;
}
export const LIMIT = 5; // a trailing remark
export interface Options { open(): void }
type Id = string;
enum Colour { Red }
`,
    `
1-12 export class Server<T> extends Base
  4 #stop = async (): Promise<void>
  5-11 close(force: boolean): void
13 export function parse(a: string): number
14-16 export function parse(a: unknown)
17 export const LIMIT = 5
18 export interface Options
  18 open(): void
19 type Id = string
20 enum Colour
  20 Red`,
  ],
  'a.tsx': [
    `
export const Button = ({ label }: Props) => {
  return <b onClick={() => go()}>{label}</b>;
};
export default function () {}
`,
    `
1-3 export const Button = ({ label }: Props)
4 export default function ()`,
  ],
  'a.js': [
    `
const fs = require('fs');
function Server() {}
Server.prototype.close = function close(done) {};
describe('a server', () => {
  it('closes', () => {});
});
exports.stop =
exports.end = () => {};
`,
    `
2 function Server()
3 Server.prototype.close = function close(done)
4-6 describe('a server')
  5 it('closes')
7-8 exports.stop = exports.end = ()
  8 exports.end = ()`,
  ],
  'a.py': [
    `
#!/usr/bin/env python
LIMIT = 5
class Server(Base):
    # Ends it.
    @logged
    async def close(self, force=False) -> None:
        """def quoted(): pass"""
        def inner(): pass
`,
    `
2 LIMIT = 5
3-8 class Server(Base)
  4-8 async def close(self, force=False) -> None
    8 def inner()`,
  ],
  'a.go': [
    `
package a

const (
	// Limit is few.
	Limit = 5
	Other = 6
)

// Server serves.
type Server[T any] struct {
	open bool
}

func (s *Server[T]) Close() error {
	return nil
}
func Close() {}
`,
    `
4-5 Limit = 5
6 Other = 6
9-12 type Server[T any] struct
14-16 func (s *Server[T]) Close() error
17 func Close()`,
  ],
  'a.rs': [
    `
//! The crate.
/// Serves.
#[derive(Debug)]
pub struct Server<T>(T);
impl<T> Drop for Server<T> {
    /// Ends it.
    fn close(&mut self) {}
}
macro_rules! twice { () => {} }
`,
    `
2-4 pub struct Server<T>
5-8 impl<T> Drop for Server<T>
  6-7 fn close(&mut self)
9 macro_rules! twice { () => {} }`,
  ],
  'a.java': [
    `
public class Server {
  static final int LIMIT = 5;
  Server() {}
  /** Ends it. */
  @Override
  public void close() throws IOException {}
  void close(int code) {}
}
`,
    `
1-8 public class Server
  2 static final int LIMIT = 5
  3 Server()
  4-6 public void close() throws IOException
  7 void close(int code)`,
  ],
  'a.c': [
    `
#define TWICE(x) \\
  ((x) * 2) /* a remark
  that goes on */
typedef struct {
  int class;
} node;
static int delete(node *new);
static int __init
delete(node *new)
{
#ifdef A
  if (a) {
#else
  if (b) {
#endif
    list_for_each(x, y) { go(); }
  }
}
#if 0
int dead(void) {}
#endif
int (*handler)(void);
`,
    `
1-3 #define TWICE(x)
4-6 typedef struct { … } node
7 static int delete(node *new)
8-18 static int delete(node *new)
22 int (*handler)(void)`,
  ],
  'a.h': [
    `
#ifndef A_H
#define A_H
namespace net {
class NET_EXPORT Server : public Base {
 public:
  Server() : open_(true) {}
  bool operator==(const Server& other) const;
  void close() LOCKS_EXCLUDED(mutex_);
};
// Ends it.
template <typename T>
void Server<T>::close() {}
}
#endif
`,
    `
3-13 namespace net
  4-9 class Server : public Base
    6 Server()
    7 bool operator==(const Server& other) const
    8 void close()
  10-12 template <typename T> void Server<T>::close()`,
  ],
  'a.cs': [
    `
namespace Net;
public class Server
{
    public int Port { get; set; }
    /// <summary>Ends it.</summary>
    [Obsolete]
    public void Close()
#if FAST
        => Stop();
#else
        { }
#endif
}
`,
    `
1-13 namespace Net
  2-13 public class Server
    4 public int Port { get; set; }
    5-11 public void Close()`,
  ],
  'a.rb': [
    `
module Net
  class Server < Base
    LIMIT = 5
    # Ends it.
    def close(force = false)
      stop
    end
    def self.open; end
  end
end
`,
    `
1-10 module Net
  2-9 class Server < Base
    3 LIMIT = 5
    4-7 def close(force = false)
    8 def self.open; end`,
  ],
  'a.php': [
    `
<?php
namespace App\\Net;
final class Server {
    const LIMIT = 5;
    /** Ends it. */
    #[Logged]
    public function close(): void {}
}
`,
    `
2-8 namespace App\\Net
  3-8 final class Server
    4 const LIMIT = 5
    5-7 public function close(): void`,
  ],
  deploy: ['\n#!/bin/bash\n# Sends it.\nsend() {\n  echo\n}\n', '\n2-5 send()'],
  'a.md': [
    `
---
# a setting
title: Guide
---
Guide
=====
## Setup ##
\`\`\`\`sh
# a command
\`\`\`
# still a command
\`\`\`\`
- an item
---
### Linux
<!--
# hidden
-->
Use
---
### Linux
#hashtag
`,
    `
5-22 # Guide
  7-18 ## Setup
    15-18 ### Linux
  19-22 ## Use
    21-22 ### Linux`,
  ],
  'a.rst': [
    '\n=====\nGuide\n=====\n\nSetup\n-----\n\ntext\n\n----\n\nUse\n---\n',
    '\n1-13 # Guide\n  5-11 ## Setup\n  12-13 ## Use',
  ],
};

export const SOURCES = Object.fromEntries(Object.entries(SAMPLES).map(([name, [source]]) => [name, lines(source)]));
export const OUTLINES = Object.fromEntries(
  Object.entries(SAMPLES).map(([name, [, outline]]) => [name, lines(outline)]),
);

/** A PDF with one line on each page. */
export function pdfOfPages(...texts) {
  const pages = texts.map((text, index) => {
    const [id, content] = [3 + 2 * index, `BT /F 10 Tf 50 700 Td (${text}) Tj ET`];
    return `${id} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents ${id + 1} 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
${id + 1} 0 obj <</Length ${content.length}>> stream\n${content}\nendstream endobj\n`;
  });
  return `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[${texts.map((_, index) => `${3 + 2 * index} 0 R`).join(' ')}]/Count ${texts.length}>> endobj
${pages.join('')}trailer <</Root 1 0 R>>\n%%EOF`;
}
