fn main() -> std::io::Result<()> {
    renso_store::unpack_parts("analyser.model", &[renso_data_analyser_1::BYTES])?;
    renso_store::unpack("skimmer.model")
}
