fn main() -> std::io::Result<()> {
    renso_store::unpack_parts("default.frames", &[renso_data_frames_1::BYTES, renso_data_frames_2::BYTES])
}
