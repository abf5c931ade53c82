// The bundler gives these as text.
declare module '*.css' {
  const text: string;
  export default text;
}

declare module '*/browser.js' {
  const text: string;
  export default text;
}
