// Stands in for the SDK's Node shims in the binary. Theirs bring a JSON Schema validator that FileJack never calls.
export const { process } = globalThis;
export class DefaultJsonSchemaValidator {}
