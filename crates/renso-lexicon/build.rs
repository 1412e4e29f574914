fn main() -> std::io::Result<()> {
    renso_store::unpack("wordnet.thesaurus")?;
    renso_store::unpack("word.associations")
}
