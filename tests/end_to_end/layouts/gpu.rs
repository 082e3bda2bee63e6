//! Runs a compute shader on lavapipe, with a pipeline layout that comes from Kiln's reflection alone.

#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::Path;

use ash::vk;
use serde_json::Value;

/// Bytes by the name of their buffer.
pub type Contents = BTreeMap<String, Vec<u8>>;

fn number(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}

/// Gives each buffer its contents, runs one thread, and returns what the buffers then hold. Nothing is freed.
pub fn run(driver: &Path, module: &[u8], reflection: &Value, contents: &Contents) -> Contents {
    let vulkan = &reflection["vulkan"];
    let descriptors = vulkan["descriptors"].as_array().unwrap();
    let kind_of = |descriptor: &Value| match descriptor["type"].as_str().unwrap() {
        "uniform_buffer" => vk::DescriptorType::UNIFORM_BUFFER,
        "storage_buffer" => vk::DescriptorType::STORAGE_BUFFER,
        other => panic!("{other}"),
    };
    let stage = vk::ShaderStageFlags::COMPUTE;
    // SAFETY: the driver exports this function. Each call follows Vulkan's rules, its arguments outlive it, and the
    // mapped memory is touched only within its size while the device is idle.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(driver).unwrap()));
        let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr\0").unwrap();
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let features = instance.get_physical_device_features(physical);
        let mut scalar = vk::PhysicalDeviceScalarBlockLayoutFeatures::default().scalar_block_layout(true);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        let device = instance.create_device(physical, &info.push_next(&mut scalar), None).unwrap();

        let set_layout = |set| {
            let binding = |descriptor: &Value| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(number(&descriptor["binding"]));
                binding
                    .descriptor_type(kind_of(descriptor))
                    .descriptor_count(number(&descriptor["count"]))
                    .stage_flags(stage)
            };
            let bindings: Vec<_> = descriptors.iter().filter(|each| number(&each["set"]) == set).map(binding).collect();
            device
                .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)
                .unwrap()
        };
        let set_layouts: Vec<_> =
            (0..=descriptors.iter().map(|each| number(&each["set"])).max().unwrap()).map(set_layout).collect();
        let pushed = &vulkan["push_constants"][0];
        let ranges = [vk::PushConstantRange {
            stage_flags: stage,
            offset: number(&pushed["offset"]),
            size: number(&pushed["size"]),
        }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&ranges);
        let layout = device.create_pipeline_layout(&info, None).unwrap();
        let code = ash::util::read_spv(&mut std::io::Cursor::new(module)).unwrap();
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None).unwrap();
        let name = CString::new(vulkan["entry_points"][0]["name"].as_str().unwrap()).unwrap();
        let shader = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(&name);
        let info = vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout);
        let pipeline = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).unwrap()[0];

        let sizes: Vec<_> =
            descriptors.iter().map(|each| vk::DescriptorPoolSize { ty: kind_of(each), descriptor_count: 1 }).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(set_layouts.len() as u32).pool_sizes(&sizes);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(device.create_descriptor_pool(&info, None).unwrap());
        let sets = device.allocate_descriptor_sets(&info.set_layouts(&set_layouts)).unwrap();
        let mut mapped = Vec::new();
        for descriptor in descriptors {
            let name = descriptor["name"].as_str().unwrap();
            let bytes = &contents[name];
            let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
            let buffer = device
                .create_buffer(&vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage), None)
                .unwrap();
            // Lavapipe has one type of memory, which the host can see.
            let info =
                vk::MemoryAllocateInfo::default().allocation_size(device.get_buffer_memory_requirements(buffer).size);
            let memory = device.allocate_memory(&info, None).unwrap();
            device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let start = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()).unwrap().cast::<u8>();
            start.copy_from(bytes.as_ptr(), bytes.len());
            mapped.push((name, start, bytes.len()));
            let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
            let write = vk::WriteDescriptorSet::default().dst_set(sets[number(&descriptor["set"]) as usize]);
            let write = write.dst_binding(number(&descriptor["binding"])).descriptor_type(kind_of(descriptor));
            device.update_descriptor_sets(&[write.buffer_info(&whole)], &[]);
        }

        let pool = device.create_command_pool(&vk::CommandPoolCreateInfo::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info).unwrap();
        device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default()).unwrap();
        device.cmd_bind_pipeline(commands[0], vk::PipelineBindPoint::COMPUTE, pipeline);
        device.cmd_bind_descriptor_sets(commands[0], vk::PipelineBindPoint::COMPUTE, layout, 0, &sets, &[]);
        let constants = &contents[pushed["name"].as_str().unwrap()][ranges[0].offset as usize..];
        device.cmd_push_constants(commands[0], layout, stage, ranges[0].offset, constants);
        device.cmd_dispatch(commands[0], 1, 1, 1);
        device.end_command_buffer(commands[0]).unwrap();
        let submission = vk::SubmitInfo::default().command_buffers(&commands);
        device.queue_submit(device.get_device_queue(0, 0), &[submission], vk::Fence::null()).unwrap();
        device.device_wait_idle().unwrap();
        mapped
            .into_iter()
            .map(|(name, start, size)| (name.into(), std::slice::from_raw_parts(start, size).to_vec()))
            .collect()
    }
}
