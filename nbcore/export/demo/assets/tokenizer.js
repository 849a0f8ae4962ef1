// Splits a message into terms, as nbcore/text/tokenizer.py does. `tables` comes from tokenizer_tables.py.
// A span is a half-open range { start, end } of code point offsets. A token is a span with a `term`.

const ZERO_WIDTH_JOINER = "\u200d"

const compilePattern = (pattern, flags) => (pattern ? new RegExp(pattern, flags) : null)
const getMatchSpan = match => ({ start: match.index, end: match.index + match[0].length })

export class Tokenizer {
  constructor(tables) {
    this.tables = tables
    this.stopWords = new Set(tables.stopWords)
    this.wordRegex = compilePattern(tables.wordPattern, "g")
    this.runRegex = compilePattern(tables.runPattern, "g")
    this.punctuationRegex = compilePattern(tables.punctuationPattern, "gu")
    this.finalSigmaRegex = compilePattern(tables.finalSigmaPattern, "gu")
    this.assignedRegex = compilePattern(tables.assignedPattern, "gu")
    this.linkRegex = compilePattern(tables.fold?.linkPattern, "gu")
    this.numberRegex = compilePattern(tables.fold && `^(?:${tables.fold.numberPattern})$`, "u")
    this.columnNames = new Set(tables.countColumns?.names)
    this.columnNamesByWords = new Map(tables.countColumns?.namesByWords)
  }

  // Returns the message's `characters`, its `tokens`, and the `wordSpans` and character `bigrams` behind them.
  tokenizeMessage(message) {
    const characters = Array.from(message)
    if (!this.tables.countColumns) return this.#tokenizeCharacters(characters)
    const tokens = this.#matchColumnNames(message)
    return { characters, tokens, wordSpans: tokens, bigrams: [] }
  }

  normalizeText(text) {
    if (this.tables.isClassic) {
      // The lowercase form of Σ is the only one that depends on its neighbors.
      const letters = text.replace(this.punctuationRegex, "").replace(this.finalSigmaRegex, "ς")
      return letters.replaceAll("Σ", "σ").toLowerCase()
    }
    const normalize = (source, form) => source.replace(this.assignedRegex, run => run.normalize(form))
    let folded = Array.from(normalize(text, "NFKC"), letter => this.tables.caseFolds[letter] ?? letter).join("")
    for (const [oldText, newText] of this.tables.replacements) folded = folded.replaceAll(oldText, newText)
    return normalize(folded, "NFC")
  }

  // Returns a token for each of `spans` that `normalize` does not drop.
  extractTokens(characters, spans, normalize = text => this.normalizeText(text)) {
    const toToken = ({ start, end }) => ({ term: normalize(characters.slice(start, end).join("")), start, end })
    return spans.map(toToken).filter(token => token.term)
  }

  #tokenizeCharacters(characters) {
    const { isClassic, hasPairs, ngramSizes } = this.tables
    const { symbols, offsets } = this.#findClusters(characters)
    const toCharacterSpan = ({ start, end }) => ({ start: offsets[start], end: offsets[end] })
    const findSpans = regex => Array.from(symbols.matchAll(regex), match => toCharacterSpan(getMatchSpan(match)))
    let wordSpans = findSpans(this.wordRegex)
    if (this.linkRegex && !isClassic) wordSpans = this.#insertLinkSpans(characters, wordSpans)
    const words = this.extractTokens(characters, wordSpans, word => this.#normalizeWord(word))
    const bigramMatches = isClassic ? [] : Array.from(symbols.matchAll(/u(?=u)/g))
    const bigramSpans = bigramMatches.map(({ index }) => toCharacterSpan({ start: index, end: index + 2 }))
    const bigrams = this.extractTokens(characters, bigramSpans)
    const pairs = (hasPairs ? words.slice(1) : []).map((right, index) => {
      return { term: `${words[index].term} ${right.term}`, start: words[index].start, end: right.end }
    })
    const runs = ngramSizes.length ? this.extractTokens(characters, findSpans(this.runRegex)) : []
    const tokens = words.concat(bigrams, pairs, runs.flatMap(this.#extractNgrams, this))
    return { characters, tokens, wordSpans, bigrams }
  }

  // A cluster is a character with its combining marks. Returns a class symbol and an offset for each, and the end.
  #findClusters(characters) {
    let symbols = ""
    const offsets = []
    characters.forEach((character, offset) => {
      const symbol = this.#getClassSymbol(character.codePointAt(0))
      if (symbol === "m" && !this.tables.isClassic) return
      symbols += symbol === "e" && characters[offset - 1] === ZERO_WIDTH_JOINER ? "j" : symbol
      offsets.push(offset)
    })
    offsets.push(characters.length)
    return { symbols, offsets }
  }

  #getClassSymbol(codePoint) {
    const { starts, symbols } = this.tables.characterClasses
    let [low, high] = [0, starts.length]
    while (high - low > 1) {
      const middle = (low + high) >> 1
      if (starts[middle] <= codePoint) low = middle
      else high = middle
    }
    return symbols[low]
  }

  // Each link becomes one span. It replaces the spans inside it, and truncates one that runs into it.
  #insertLinkSpans(characters, spans) {
    // With one code unit for each character, match indices are code point offsets.
    const text = characters.map(character => (character.length > 1 ? "\ufffd" : character)).join("")
    const links = Array.from(text.matchAll(this.linkRegex), getMatchSpan)
    const remainders = spans.flatMap(span => {
      const link = links.find(({ start, end }) => start < span.end && span.start < end)
      if (!link) return [span]
      return span.start < link.start ? [{ start: span.start, end: link.start }] : []
    })
    return remainders.concat(links).sort((first, second) => first.start - second.start)
  }

  #normalizeWord(rawWord) {
    const { fold } = this.tables
    if (fold && rawWord.search(this.linkRegex) === 0) return fold.linkPlaceholder
    const word = this.normalizeText(rawWord)
    if (this.stopWords.has(word)) return ""
    return fold && this.numberRegex.test(word) ? fold.numberPlaceholder : word
  }

  #extractNgrams(run) {
    const [prefix, suffix] = this.tables.ngramDelimiters
    const padded = Array.from(`_${run.term}_`)
    return padded.flatMap((_, index) =>
      this.tables.ngramSizes
        .filter(size => index + size <= padded.length)
        .map(size => ({
          term: prefix + padded.slice(index, index + size).join("") + suffix,
          start: Math.min(run.start + Math.max(index - 1, 0), run.end - 1),
          end: Math.min(run.start + index - 1 + size, run.end),
        })),
    )
  }

  // Finds the names of count columns: verbatim, or else by their words, the longest name first.
  #matchColumnNames(message) {
    const { separator, maxWordCount } = this.tables.countColumns
    const tokens = []
    let offset = 0
    for (const chunk of message.split(separator)) {
      const characters = Array.from(chunk)
      const isName = this.columnNames.has(chunk)
      if (isName) tokens.push({ term: chunk, start: offset, end: offset + characters.length })
      const words = isName ? [] : this.extractTokens(characters, this.#tokenizeCharacters(characters).wordSpans)
      const terms = words.map(word => word.term)
      const findName = (start, end) => this.columnNamesByWords.get(terms.slice(start, end).join("\n"))
      for (let start = 0, end; start < words.length; start = end) {
        end = Math.max(Math.min(start + maxWordCount, words.length), start + 1)
        while (end > start + 1 && !findName(start, end)) end--
        const term = findName(start, end) || terms[start]
        tokens.push({ term, start: offset + words[start].start, end: offset + words[end - 1].end })
      }
      offset += characters.length + separator.length
    }
    return tokens
  }
}
