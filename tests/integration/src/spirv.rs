//! A small SPIR-V module, assembled word by word.

/// The `SpecId` of [`answer`]'s `int`, which is 42 by default.
pub const VALUE_ID: u32 = 1;
/// The `SpecId` of [`answer`]'s `bool`, which is true by default.
pub const ENABLED_ID: u32 = 2;

/// `kernel void answer(global int *out) { *out = ENABLED ? VALUE : 0; }` as SPIR-V 1.0.
pub fn answer() -> Vec<u8> {
    let [
        void,
        int,
        bool,
        pointer,
        signature,
        value,
        enabled,
        zero,
        function,
        out,
        entry,
        chosen,
        bound,
    ] = std::array::from_fn(|index| index as u32 + 1);
    let name = [*b"answ", *b"er\0\0"].map(u32::from_le_bytes);
    let (spec_id, cross_workgroup) = (1, 5);
    let instructions: [(u32, &[u32]); 22] = [
        (17, &[4]),                                  // OpCapability Addresses
        (17, &[6]),                                  // OpCapability Kernel
        (14, &[2, 2]),                               // OpMemoryModel Physical64 OpenCL
        (15, &[6, function, name[0], name[1]]),      // OpEntryPoint Kernel
        (3, &[3, 102_000]),                          // OpSource OpenCL_C 1.2
        (71, &[value, spec_id, VALUE_ID]),           // OpDecorate
        (71, &[enabled, spec_id, ENABLED_ID]),       // OpDecorate
        (19, &[void]),                               // OpTypeVoid
        (21, &[int, 32, 0]),                         // OpTypeInt
        (20, &[bool]),                               // OpTypeBool
        (32, &[pointer, cross_workgroup, int]),      // OpTypePointer
        (33, &[signature, void, pointer]),           // OpTypeFunction
        (50, &[int, value, 42]),                     // OpSpecConstant
        (48, &[bool, enabled]),                      // OpSpecConstantTrue
        (43, &[int, zero, 0]),                       // OpConstant
        (54, &[void, function, 0, signature]),       // OpFunction
        (55, &[pointer, out]),                       // OpFunctionParameter
        (248, &[entry]),                             // OpLabel
        (169, &[int, chosen, enabled, value, zero]), // OpSelect
        (62, &[out, chosen]),                        // OpStore
        (253, &[]),                                  // OpReturn
        (56, &[]),                                   // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, bound, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words.into_iter().flat_map(u32::to_ne_bytes).collect()
}
