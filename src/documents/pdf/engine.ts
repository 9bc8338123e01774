/// <reference types="emscripten" />
import { init, type WrappedPdfiumModule } from '@embedpdf/pdfium';
import wasm from '@embedpdf/pdfium/pdfium.wasm';
import { damaged, encrypted, overExpanding } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { pdfMemoryBytes } from '../limits.js';

const WRONG_PASSWORD = 4;
const UNKNOWN_SECURITY_SCHEME = 5;
const SCRATCH_BYTES = 64;

let idle: Engine | undefined;

/** PDFium, compiled to WebAssembly. It sees no file but the one copied into its memory, and runs no script. */
export class Engine {
  /** Room for the values that PDFium returns through pointers. */
  readonly scratch: number;
  /** The same functions without the wrapper that converts strings and booleans, for calls made for every glyph. */
  readonly direct: WrappedPdfiumModule;
  readonly #memory: { buffer: ArrayBuffer; grow(pages: number): number };
  #source: InputFile = { bytes: new Uint8Array(), name: '' };
  #isExhausted = false;

  private constructor(readonly api: WrappedPdfiumModule) {
    this.direct = api.pdfium.wasmExports as unknown as WrappedPdfiumModule;
    this.#memory = Reflect.get(api.pdfium.wasmExports, 'memory');
    const grow = this.#memory.grow.bind(this.#memory);
    // Emscripten retries with smaller steps, so only the last refusal means that an allocation failed.
    this.#memory.grow = (pages) => {
      this.#isExhausted = this.#memory.buffer.byteLength + pages * 65_536 > this.#limit;
      if (this.#isExhausted) throw new RangeError('over the memory limit');
      return grow(pages);
    };
    api.PDFiumExt_Init();
    this.scratch = api.pdfium.wasmExports.malloc(SCRATCH_BYTES);
  }

  /** Runs `use` on the open document. After a failure the engine may be in any state, so it is not used again. */
  static async open<T>(source: InputFile, use: (engine: Engine, document: number) => T): Promise<T> {
    const engine = idle ?? new Engine(await init({ wasmBinary: wasm.buffer, print() {}, printErr() {} }));
    idle = undefined;
    engine.#source = source;
    try {
      const result = engine.#withDocument(use);
      engine.expectMemory();
      idle = engine;
      return result;
    } catch (error) {
      engine.expectMemory();
      throw error;
    }
  }

  get #limit(): number {
    return pdfMemoryBytes(this.#source.bytes.length);
  }

  /** PDFium carries on without what it had no memory for, which would lose text silently. */
  expectMemory(): void {
    if (this.#isExhausted) throw overExpanding(this.#source.name, this.#limit);
  }

  #withDocument<T>(use: (engine: Engine, document: number) => T): T {
    const { bytes, name } = this.#source;
    return this.withMemory(bytes.length, (pointer) => {
      this.bytesAt(pointer, bytes.length).set(bytes);
      const document = this.api.FPDF_LoadMemDocument(pointer, bytes.length, '');
      if (!document) {
        const isEncrypted = [WRONG_PASSWORD, UNKNOWN_SECURITY_SCHEME].includes(this.api.FPDF_GetLastError());
        throw isEncrypted ? encrypted(name) : damaged(name);
      }
      const result = use(this, document);
      this.api.FPDF_CloseDocument(document);
      return result;
    });
  }

  /** `use` gets the handle through which the document's form fields are read and drawn. */
  withForm<T>(document: number, use: (form: number) => T): T {
    const info = this.api.PDFiumExt_OpenFormFillInfo();
    const form = this.api.PDFiumExt_InitFormFillEnvironment(document, info);
    const result = use(form);
    this.api.PDFiumExt_ExitFormFillEnvironment(form);
    this.api.PDFiumExt_CloseFormFillInfo(info);
    return result;
  }

  withMemory<T>(length: number, use: (pointer: number) => T): T {
    const pointer = this.api.pdfium.wasmExports.malloc(length);
    this.expectMemory();
    const result = use(pointer);
    this.api.pdfium.wasmExports.free(pointer);
    return result;
  }

  /** Valid until the next call to PDFium, which may move its memory. */
  bytesAt(pointer: number, length: number): Buffer {
    return Buffer.from(this.#memory.buffer, pointer, length);
  }

  float(index: number): number {
    return this.api.pdfium.HEAPF32[this.scratch / 4 + index] ?? 0;
  }

  double(index: number): number {
    return this.api.pdfium.HEAPF64[this.scratch / 8 + index] ?? 0;
  }

  /** PDFium's getters of strings give the length in bytes, and fill the buffer only if it is long enough. */
  string(get: (pointer: number, length: number) => number, encoding: BufferEncoding = 'utf16le'): string {
    const length = get(0, 0);
    if (length <= 0) return '';
    return this.withMemory(length, (pointer) => {
      get(pointer, length);
      return this.bytesAt(pointer, length).toString(encoding).replaceAll('\0', '');
    });
  }
}
